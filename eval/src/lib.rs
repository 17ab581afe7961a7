//! Measures and gates the ranking and speed of pincite.
