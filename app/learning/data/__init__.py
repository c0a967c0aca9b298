"""What a run is given: the experiment, its instances as columns, and the buffers that hold them."""
