all: $(if $(shell command -v javac),Shop.class)

Shop.class: Shop.java
	javac -d . $<
