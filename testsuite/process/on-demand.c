/* Passes a page that only this thread can fill to the function that fills it. */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096

__attribute__((noipa)) static int fill(const char *label, char *page, int faults)
{
	(void)label;
	return ioctl(faults, UFFDIO_ZEROPAGE,
		     &(struct uffdio_zeropage){ .range = { (long)page, PAGE } });
}

int main(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { .range = { (long)page, PAGE },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int faults = (int)syscall(SYS_userfaultfd, 0);

	return ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) ||
	       ioctl(faults, UFFDIO_REGISTER, &range) || fill("filling", page, faults) || *page;
}
