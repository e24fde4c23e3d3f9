/* The text that tells a reader of CTF what the streams hold. */
#include "commands/record/ctf.h"
#include "commands/record/writer.h"
#include "config.h"

#include "common/files/files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#define BILLION 1000000000

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "traces are written little-endian");

static const char trace_block[] = "trace {\n"
				  "\tmajor = 1;\n"
				  "\tminor = 8;\n"
				  "\tbyte_order = le;\n"
				  "\tpacket.header := struct {\n"
				  "\t\tu32 magic;\n"
				  "\t\tu32 stream_id;\n"
				  "\t\tu32 stream_instance_id;\n"
				  "\t};\n"
				  "};\n\n";

static const char stream_start[] =
	"stream {\n"
	"\tid = 0;\n"
	"\tpacket.context := struct {\n"
	"\t\ttime64 timestamp_begin;\n"
	"\t\ttime64 timestamp_end;\n"
	"\t\tu32 content_size;\n"
	"\t\tu32 packet_size;\n"
	"\t\tu64 packet_seq_num;\n"
	"\t\tu64 events_discarded;\n"
	"\t\tu32 cpu_id;\n"
	"\t};\n"
	"\tevent.header := struct {\n"
	"\t\tenum : u8 { compact = 0 ... 252, brief = 253, medium = 254, extended = 255 } id;\n"
	"\t\tvariant <id> {\n"
	"\t\t\tstruct { time16 timestamp; } compact;\n"
	"\t\t\tstruct { u8 id; time24 timestamp; } brief;\n"
	"\t\t\tstruct { u16 id; time32 timestamp; } medium;\n"
	"\t\t\tstruct { u32 id; time64 timestamp; } extended;\n"
	"\t\t} v;\n"
	"\t};\n";

static void add_text(struct buffer *out, const char *key, const char *text)
{
	buffer_printf(out, "\t%s = \"", key);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			buffer_add_char(out, '\\');
		buffer_add_char(out, (char)((unsigned char)*text < ' ' ? ' ' : *text));
	}
	buffer_add_text(out, "\";\n");
}

static void add_types(struct buffer *out)
{
	for (const struct field_type *type = field_types; type->name; type++) {
		if (type->kind == FIELD_FLOAT)
			buffer_add_text(out, "typealias floating_point { exp_dig = 11; mant_dig = "
					     "53; align = 8; } := f64;\n");
		else if (type->size)
			buffer_printf(out,
				      "typealias integer { size = %u; align = 8; signed = %s; base "
				      "= %d; } := %s;\n",
				      8 * type->size, type->kind == FIELD_SIGNED ? "true" : "false",
				      type->kind == FIELD_HEX ? 16 : 10, type->name);
	}
	buffer_add_char(out, '\n');
}

/* The analyses of LTTng traces choose what they apply to by the tracer's name and version. */
static void add_environment(const struct schema *schema, struct buffer *out)
{
	struct utsname system;

	uname(&system);
	buffer_add_text(out, "env {\n");
	add_text(out, "hostname", system.nodename);
	add_text(out, "domain", "kernel");
	add_text(out, "sysname", system.sysname);
	add_text(out, "machine", system.machine);
	add_text(out, "kernel_release", system.release);
	add_text(out, "kernel_version", system.version);
	add_text(out, "tracer_name", schema->lttng_names ? "lttng-modules" : PACKAGE_NAME);
	if (schema->lttng_names)
		buffer_add_text(out, "\ttracer_major = 2;\n\ttracer_minor = 13;\n"
				     "\ttracer_patchlevel = 0;\n");
	add_text(out, "spile_version", PACKAGE_VERSION);
	buffer_printf(out, "\t" CTF_SIGNATURE "%d;\n};\n\n", TRACE_FORMAT_VERSION);
}

/* Of a few tries, the one that was least disturbed. */
static int64_t epoch_offset(void)
{
	uint64_t shortest = UINT64_MAX;
	int64_t offset = 0;

	for (int i = 0; i < 5; i++) {
		uint64_t before = clock_ns(CLOCK_MONOTONIC);
		uint64_t real = clock_ns(CLOCK_REALTIME);
		uint64_t taken = clock_ns(CLOCK_MONOTONIC) - before;

		if (taken < shortest) {
			shortest = taken;
			offset = (int64_t)(real - before - taken / 2);
		}
	}
	return offset;
}

/* Readers line up traces whose clocks have the same uuid, and LTTng's is the boot's. */
static void add_clock(struct buffer *out)
{
	static const int widths[] = { 16, 24, 32, 64 };
	AUTO_BUFFER struct buffer boot = { 0 };
	int64_t offset = epoch_offset();
	int64_t seconds = offset / BILLION - (offset % BILLION < 0);

	buffer_add_text(out, "clock {\n\tname = \"monotonic\";\n");
	if (read_file("/proc/sys/kernel/random/boot_id", &boot) && boot.length > 1)
		buffer_printf(out, "\tuuid = \"%.*s\";\n", (int)strcspn(boot.data, "\n"),
			      boot.data);
	buffer_printf(out,
		      "\tdescription = \"CLOCK_MONOTONIC\";\n\tfreq = %d;\n\toffset_s = %" PRId64
		      ";\n\toffset = %" PRId64 ";\n\tabsolute = true;\n};\n\n",
		      BILLION, seconds, offset - seconds * BILLION);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		buffer_printf(out,
			      "typealias integer { size = %d; align = 8; signed = false; map = "
			      "clock.monotonic.value; } := time%d;\n",
			      widths[i], widths[i]);
	buffer_add_char(out, '\n');
}

/* Readers drop the underscore, which keeps a name from being a keyword. */
static void add_fields(const field_list *fields, struct buffer *out)
{
	vec_each(field, fields)
		buffer_printf(out, "\t\t%s _%s;\n", field.type->name, field.name);
}

static void add_stream(const struct schema *schema, struct buffer *out)
{
	buffer_add_text(out, stream_start);
	if (schema->context.count || schema->stacks.count) {
		buffer_add_text(out, "\tevent.context := struct {\n");
		vec_each(name, &schema->stacks)
			buffer_printf(out,
				      "\t\tu32 __%s_length;\n\t\tx64 _%s[__%s_length];\n"
				      "\t\tstring _%s_symbols[__%s_length];\n",
				      name, name, name, name, name);
		add_fields(&schema->context, out);
		buffer_add_text(out, "\t};\n");
	}
	buffer_add_text(out, "};\n");
}

void ctf_describe(const struct schema *schema, struct buffer *metadata)
{
	buffer_add_text(metadata, "/* CTF 1.8 */\n\n");
	add_types(metadata);
	buffer_add_text(metadata, trace_block);
	add_environment(schema, metadata);
	add_clock(metadata);
	add_stream(schema, metadata);
	vec_each(class, &schema->classes) {
		buffer_add_text(metadata, "\nevent {\n");
		add_text(metadata, "name", class.name);
		buffer_printf(metadata, "\tid = %u;\n\tstream_id = 0;\n\tfields := struct {\n",
			      class_index);
		add_fields(&class.fields, metadata);
		buffer_add_text(metadata, "\t};\n};\n");
	}
}
