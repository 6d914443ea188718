//! Turns a goal into a typed plan, or a question.
