"""One file for each format of Gaussians. Damage raises a ValueError that holds the cause."""
