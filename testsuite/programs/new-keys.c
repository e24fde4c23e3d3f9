/* Workload: new-keys FIRST COUNT seeks a descriptor that is not open, to each of those offsets. */
#include <stdlib.h>
#include <unistd.h>

#define MARK (-77)

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long first = strtol(argv[1], NULL, 10);
	long end = first + strtol(argv[2], NULL, 10);

	for (long key = first; key < end; key++)
		if (lseek(MARK, key, SEEK_SET) != -1)
			return 1;
	return 0;
}
