"""Live views with controls. Each is one object that shows in a notebook or serves as a page."""
