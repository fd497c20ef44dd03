"""Writers for the formats that other programs read."""
