# A container's files.  Its programs need no library of this machine's.
all: resident other-resident libresident.so linked-resident

resident: resident.c
	gcc -g -O1 -static -o $@ $<

other-resident: resident.c
	gcc -g -O0 -static -o $@ $<

libresident.so: resident.c
	gcc -g -O1 -shared -fPIC -Dmain=resident_main -o $@ $<

linked-resident: libresident.so
	echo 'int resident_main(int, char **); int main(int n, char **v) { return resident_main(n, v); }' | \
		gcc -g -xc -o $@ - -L. -lresident -Wl,-rpath,'$$ORIGIN'
