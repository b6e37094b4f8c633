//! What logs show of a program and of what it calls.

crate::diagnose::cause::causes! {}
