//! Speech to text, and the client for a local language model.
