//! Sorts a recording into a category.
