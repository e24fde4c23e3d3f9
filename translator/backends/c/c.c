/* In: a program.  Out: its C, which holds only handlers and tables. */
#include "translator/backends/c/printer.h"

static void print_patterns(struct printer *p)
{
	vec_each(pattern, &p->program->patterns) {
		buffer_printf(p->out, "static const u32 pattern%u[] = {", pattern_index);
		vec_each(word, &pattern)
			buffer_printf(p->out, "%s%#x,", word_index % 8 ? " " : "\n\t", word);
		buffer_add_text(p->out, "\n};\n");
	}
}

void c_print_program(struct arena *arena, const struct ir_program *program, struct buffer *out)
{
	AUTO_BUFFER struct buffer code = { 0 };
	struct printer p = { .program = program, .arena = arena, .out = out };

	emit(&p, "/* Written by spile from a script. */");
	emit(&p, "#define STP_STRING %lld", program->limits.string_size);
	if (program->has_embedded_c)
		print_prelude(&p);
	else
		emit(&p, "#include \"stp_script.h\"");
	p.out = &code;
	print_patterns(&p);
	vec_each(global, &program->globals)
		print_global(&p, global);
	print_prototypes(&p);
	vec_each(routine, &program->routines)
		print_routine(&p, routine);
	print_tables(&p);
	buffer_printf(out, "\n%s%s", buffer_text(&p.declarations), buffer_text(&code));
	buffer_free(&p.declarations);
}
