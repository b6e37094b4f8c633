//! The model investigator. It reads through the same notebook as the rules, and answers to the same grounding.

pub mod model;
