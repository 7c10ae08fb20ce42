//! Social posts for argmine: readers, normalising, hashtags and copies.
