"""The lists of datasets that the boards are built around. A protocol declares its own ranked pool."""

# What bare `harbench fetch` gets.
CORE = ("uci_har", "pamap2", "wisdm", "opportunity", "aras_a", "aras_b", "casas_aruba", "casas_milan")
# A model that ran all of these has an overall rank.
OVERALL = ("hapt", "motionsense", "usc_had", "dsads", "aras_a", "aras_b")
# The columns of the README's table.
HEADLINE = ("uci_har", "pamap2", *OVERALL)
# Those for which WHAR Arena has published figures.
ARENA = ("dsads", "hapt", "motionsense", "usc_had", "uci_har", "pamap2", "wisdm", "opportunity")
