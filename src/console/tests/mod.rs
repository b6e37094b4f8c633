//! Tests of the console as a whole, with no terminal and no engine.
