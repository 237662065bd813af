"""The rules of links, synapses and the devices that store their weights."""
