/* Lists the kernel's BPF programs, maps and links, by kind and number. */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void list(const char *kind, int command)
{
	union bpf_attr request = { 0 };

	for (; syscall(SYS_bpf, command, &request, sizeof(request)) == 0;
	     request.start_id = request.next_id)
		printf("%s %u\n", kind, request.next_id);
}

int main(void)
{
	list("program", BPF_PROG_GET_NEXT_ID);
	list("map", BPF_MAP_GET_NEXT_ID);
	list("link", BPF_LINK_GET_NEXT_ID);
	return 0;
}
