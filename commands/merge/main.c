/* stap-merge: joins the files of stap -b into the text that the script printed. */
#include "common/files/inputs.h"
#include "common/files/outputs.h"
#include "common/formats/bulk.h"
#include "common/system/process.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/param.h>

static const char usage[] = "Usage: stap-merge [-v] [-o FILE] FILE...\n"
			    "Joins the files that stap -b wrote, one for each CPU.\n"
			    "  -o FILE  write there, and not to standard output\n"
			    "  -v       put [FILE'S NUMBER, SEQUENCE, LENGTH] before each piece\n"
			    "\n"
			    "Example:\n"
			    "  stap-merge stpd_cpu*\n";

struct input {
	const char *path;
	FILE *file;
	struct bulk_header next; /* with no mark at the end */
};

typedef VEC(struct input) input_list;

static bool read_header(struct input *input)
{
	size_t got = fread(&input->next, 1, sizeof(input->next), input->file);

	if (got == sizeof(input->next) && input->next.mark == BULK_MARK)
		return true;
	input->next.mark = 0;
	if (ferror(input->file))
		return complain("cannot read %s: %m", input->path);
	return !got || complain("%s is not from stap -b at byte %ld, so the rest of it is left out",
				input->path, ftell(input->file) - (long)got);
}

static bool copy_piece(struct input *input, FILE *out)
{
	char text[BUFSIZ];

	for (size_t left = input->next.length, got; left; left -= got) {
		got = fread(text, 1, MIN(left, sizeof(text)), input->file);
		if (!got) {
			input->next.mark = 0;
			return complain("%s is cut short, in the middle of a piece", input->path);
		}
		fwrite(text, 1, got, out);
	}
	return read_header(input);
}

/* The one whose piece is the first after `last`, or NULL. */
static struct input *earliest(const input_list *inputs, uint32_t last)
{
	struct input *found = NULL;

	for (struct input *input = inputs->items; input < inputs->items + inputs->count; input++)
		if (input->next.mark &&
		    (!found || input->next.sequence - last < found->next.sequence - last))
			found = input;
	return found;
}

static bool merge(const input_list *inputs, FILE *out, bool is_verbose)
{
	uint64_t missing = 0;
	uint32_t last = 0;
	bool is_whole = true;

	for (struct input *input; (input = earliest(inputs, last));) {
		if (input->next.sequence != last)
			missing += input->next.sequence - last - 1;
		last = input->next.sequence;
		if (is_verbose)
			fprintf(out, "[CPU:%td, seq=%u, length=%u]\n", input - inputs->items, last,
				input->next.length);
		is_whole &= copy_piece(input, out);
	}
	if (missing)
		return complain("%llu pieces are in none of these files; give that of every CPU",
				(unsigned long long)missing);
	return is_whole;
}

int main(int argc, char **argv)
{
	static const struct option names[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	static struct arena arena;
	input_list inputs = { 0 };
	const char *path = NULL;
	bool is_verbose = false, is_whole = true;

	for (int flag; (flag = getopt_long(argc, argv, "hvo:", names, NULL)) != -1;) {
		if (flag == 'h' || flag == '?')
			return fputs(usage, flag == 'h' ? stdout : stderr) < 0 || flag != 'h';
		is_verbose |= flag == 'v';
		path = flag == 'o' ? optarg : path;
	}
	if (optind == argc)
		die("no file was named; try stap-merge stpd_cpu*");
	allow_many_files();
	for (int i = optind; i < argc; i++) {
		struct input input = { argv[i], fopen(argv[i], "re"), { 0 } };

		if (!input.file)
			die("cannot read %s: %m", argv[i]);
		note_input(argv[i]);
		is_whole &= read_header(&input);
		vec_push(&arena, &inputs, input);
	}
	if (path && !spares_inputs(path))
		return 1;
	FILE *out = path ? fdopen(private_open(path, O_WRONLY | O_TRUNC), "w") : stdout;

	if (out)
		is_whole &= merge(&inputs, out, is_verbose);
	if (!out || ferror(out) || fclose(out) != 0)
		die("cannot write to %s: %m", path ?: "standard output");
	return !is_whole;
}
