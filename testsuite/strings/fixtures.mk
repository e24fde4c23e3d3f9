all: on-terminal forged-symbol

on-terminal: on-terminal.sh
	install $< $@

forged-symbol: forged-symbol.c
	$(CC) -O1 -o $@.plain $<
	objcopy --redefine-sym "$$(printf 'forged=f\033[2J\n9 g')" $@.plain $@
	sed -i 's/markXname/mark\x1bname/' $@
