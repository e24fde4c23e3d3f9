all: stand-in/ssh

stand-in/ssh: stand-in.sh
	install -D $< $@
