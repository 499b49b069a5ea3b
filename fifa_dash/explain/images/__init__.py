"""What sets a group's images apart: galleries and saliency."""
