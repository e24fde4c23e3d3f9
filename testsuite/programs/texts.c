/* Shows a script awkward text.  It takes a name that would clear a screen and forge a row, and then
 * passes faccessat() each argument; a number N stands for N bytes that end in the argument's place.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static char text[1 << 16];

int main(int argc, char **argv)
{
	prctl(PR_SET_NAME, "x\033[2J\n  1 sshd");
	for (int i = 1; i < argc; i++) {
		size_t length = strtoul(argv[i], NULL, 10) % sizeof(text);

		memset(text, 0, sizeof(text));
		memset(text, 'a', length);
		if (length)
			text[length - 1] = (char)('0' + i % 10);
		if (syscall(SYS_faccessat, AT_FDCWD, length ? text : argv[i], F_OK) == 0)
			return 1;
	}
	return 0;
}
