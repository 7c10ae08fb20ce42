//! Mine the claims and reasons of a debate from social posts.
