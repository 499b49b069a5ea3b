"""The indecision class: below a threshold per predicted class, the answer is "undecided"."""
