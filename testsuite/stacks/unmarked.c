/* Code with no unwind tables, some of it with no frame or no size.  The build removes the symbols
 * that start with "hidden". */
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

#ifdef __aarch64__
#define PUSH "str x30, [sp, -16]!; "
#define PUSHED ".cfi_adjust_cfa_offset 16; .cfi_offset x30, -16; "
#define POP "ldr x30, [sp], 16; "
#define POPPED ".cfi_adjust_cfa_offset -16; .cfi_restore x30; "
#define UNLESS_NULL "cbnz x0, "
#define JUMP "b "
#define CALL "bl "
#define CALL_NEXT "blr x0; "
#define COUNT_DOWN "mov w0, 20; 1: subs w0, w0, 1; b.ne 1b; "
#define EXIT "mov w0, 0; bl _exit"
#else
#define PUSH "push %rax; "
#define PUSHED ".cfi_adjust_cfa_offset 8; "
#define POP "pop %rcx; "
#define POPPED ".cfi_adjust_cfa_offset -8; "
#define UNLESS_NULL "test %rdi, %rdi; jne "
#define JUMP "jmp "
#define CALL "call "
#define CALL_NEXT "call *%rdi; "
#define COUNT_DOWN "mov $20, %eax; 1: dec %eax; jne 1b; "
#define EXIT "xor %edi, %edi; call _exit@plt"
#endif

typedef int action(void);
#pragma GCC visibility push(hidden)
int stub(action *next), described(action *next), leaf(void), hidden_at_marker(action *next);
void last_call(void);
#pragma GCC visibility pop

static volatile int sum;

__asm__(".text\n"
	"stub: " PUSH UNLESS_NULL "1f; " POP "ret\n"
	"1: " CALL_NEXT POP "ret");

KEEP static int hidden_after_stub(void)
{
	return sum += getppid();
}

__asm__(".text; .type described, @function\n"
	"described: .cfi_startproc; " PUSH PUSHED JUMP "1f\n"
	"1: " CALL_NEXT POP POPPED "ret; .cfi_endproc");

KEEP static int hidden_after_described(void)
{
	return sum += stub(hidden_after_stub);
}

__asm__(".text\n"
	"marker: .cfi_startproc; " PUSH PUSHED "\n"
	"hidden_at_marker = marker; " CALL "described; " POP POPPED "ret\n"
	".cfi_endproc\n"
	"leaf: " COUNT_DOWN "ret\n"
	".type last_call, @function\n"
	"last_call: .cfi_startproc; " PUSH PUSHED EXIT "\n"
	".cfi_endproc; .size last_call, . - last_call\n"
	"innocent: ret");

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
