"""What sets a group's images apart: galleries, neurons and saliency."""
