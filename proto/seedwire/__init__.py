"""What both ends of the wire share: formats, signing, sharing, coding and channels."""
