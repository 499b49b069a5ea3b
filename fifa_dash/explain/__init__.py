"""What sets a group apart: comparisons, distributions, rows, t-SNE, saliency and SHAP."""
