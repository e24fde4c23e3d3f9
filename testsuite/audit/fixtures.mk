# ./dev sanitize gives its flags in SANITIZERS.
all: $(if $(SANITIZERS),faulty)

faulty: faulty.c
	gcc -g $(SANITIZERS) -o $@ $<
