"""What the Python programs of bench/gpu share."""
