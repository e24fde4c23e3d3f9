/* Code with no unwind tables, some of it with no frame or no size.  The build removes the symbols
 * that start with "hidden". */
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

typedef int action(void);
int stub(action *next), described(action *next), leaf(void);
void last_call(void);

static volatile int sum;

__asm__(".text\n"
	"stub: push %rax; test %rdi, %rdi; jne 1f; pop %rcx; ret\n"
	"1: call *%rdi; pop %rcx; ret");

KEEP static int hidden_after_stub(void)
{
	return sum += getppid();
}

__asm__(".text; .type described, @function\n"
	"described: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8; jmp 1f\n"
	"1: call *%rdi; pop %rcx; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc");

KEEP static int hidden_after_described(void)
{
	return sum += stub(hidden_after_stub);
}

__asm__(".text\n"
	"marker: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8\n"
	"hidden_at_marker = marker; call described; pop %rcx; .cfi_adjust_cfa_offset -8; ret\n"
	".cfi_endproc\n"
	"leaf: mov $20, %eax\n"
	"1: dec %eax; jne 1b; ret\n"
	".type last_call, @function\n"
	"last_call: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8; xor %edi, %edi\n"
	"call _exit@plt; .cfi_endproc; .size last_call, . - last_call\n"
	"innocent: ret");
int hidden_at_marker(action *next);

/* Its unused room holds stale return addresses. */
KEEP static int middle(void)
{
	volatile char room[200];

	room[0] = 1;
	return stub(leaf) + room[0];
}

KEEP static int outer(void)
{
	return sum += middle();
}

int main(int argc, char **argv)
{
	if (argc < 2)
		sum += hidden_at_marker(hidden_after_described);
	else if (!strcmp(argv[1], "exit"))
		last_call();
	else
		while (clock() < CLOCKS_PER_SEC)
			for (int i = 0; i < 10000; i++)
				outer();
	return 0;
}
