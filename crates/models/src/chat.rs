//! The client for an OpenAI-compatible endpoint.
