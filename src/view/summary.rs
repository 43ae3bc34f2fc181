//! `summary`: what each session did.
