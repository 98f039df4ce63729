"""The places that rows come from, behind one face."""
