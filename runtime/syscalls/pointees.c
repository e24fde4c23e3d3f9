/* Shows what a system call's pointers lead to: text, structs and socket addresses. */
#include "syscalls/show.h"

#define CHUNK 64
#define MOST_VARIABLES_COUNTED 4096
#define CUT_MARK "\"..."

/* Takes back what has been shown since `start`. */
static void show_unreadable(struct stp_showing *s, u64 start, s64 address)
{
	s->sink.length = start;
	stp_show_number(s, "%p", address);
}

static int read_field(s64 *value, s64 address, u32 size)
{
	*value = 0;
	return stp_try_read(value, address, size, 1);
}

static u32 field_size(const struct stp_showing *s, char kind)
{
	if (kind == 'q' || kind == 'N')
		return 8;
	if (kind == 't' || kind == 'n')
		return s->time_size;
	return kind == 'l' || kind == 'p' || kind == 'm' ? s->long_size : 4;
}

static void show_field(struct stp_showing *s, char kind, s64 value, u32 size)
{
	/* The upper half of a 32-bit program's 64-bit nanoseconds is padding. */
	if (kind == 'n' || kind == 'N')
		stp_show_number(s, "%09d", s->long_size == 4 ? (s32)value : value);
	else if (kind == 'x' || kind == 'p' || kind == 'u')
		stp_show_number(s, kind == 'u' ? "%u" : "%p", value);
	else
		stp_show_number(s, kind == 'm' ? "%06d" : "%d", size == 4 ? (s32)value : value);
}

void stp_show_layout(struct stp_showing *s, const char *layout, s64 address)
{
	u64 start = s->sink.length, offset = 0;

	if (!address) {
		sink_text(&s->sink, "NULL");
		return;
	}
	while (*layout) {
		u32 size, alignment;
		s64 value;

		if (*layout != '%') {
			sink_byte(&s->sink, *layout++);
			continue;
		}
		size = field_size(s, layout[1]);
		alignment = size < s->time_size ? size : s->time_size;
		offset = (offset + alignment - 1) & -(u64)alignment;
		if (!read_field(&value, address + offset, size)) {
			show_unreadable(s, start, address);
			return;
		}
		if (layout[2] == '<')
			stp_show(s, (u8)layout[3], value);
		else
			show_field(s, layout[1], value, size);
		layout += layout[2] == '<' ? 4 : 2;
		offset += size;
	}
}

/* Returns 0, having written nothing, if that would leave no room to end the literal. */
static int show_escaped(struct stp_sink *sink, u8 byte)
{
	char escape[STP_FORMAT_MOST_ESCAPE] = { '\\', '"' };
	u32 length = byte == '"' ? 2 : stp_format_escape(escape, byte);

	if (sink->length + length + sizeof(CUT_MARK) - 1 > sink->room)
		return 0;
	sink_bytes(sink, escape, length);
	return 1;
}

void stp_show_text(struct stp_showing *s, s64 address, u64 length, u64 most, u32 style)
{
	u64 start = s->sink.length;
	const char *ending = "\"";
	u8 chunk[CHUNK];

	if (style & STP_TEXT_QUOTED)
		sink_byte(&s->sink, '"');
	for (u64 i = 0; i < length; i++) {
		u32 at = (address + i) % CHUNK;

		/* A chunk ends on a multiple of its size, and so never runs into the next page. */
		if ((!i || !at) && !stp_try_read(chunk + at, address + i, CHUNK - at, 1)) {
			show_unreadable(s, start, address);
			return;
		}
		if (!chunk[at] && !(style & STP_TEXT_BINARY))
			break;
		if (!(style & STP_TEXT_QUOTED) && s->sink.length < s->sink.room) {
			sink_byte(&s->sink, chunk[at]);
		} else if (i == most || !show_escaped(&s->sink, chunk[at])) {
			s->is_cut |= i != most;
			ending = CUT_MARK;
			break;
		}
	}
	if (style & STP_TEXT_QUOTED)
		sink_text(&s->sink, ending);
}

void stp_show_strings(struct stp_showing *s, s64 address)
{
	u64 start = s->sink.length;
	s64 string;

	sink_byte(&s->sink, '[');
	for (s64 i = 0; address; i++) {
		if (!read_field(&string, address + i * s->long_size, s->long_size)) {
			show_unreadable(s, start, address);
			return;
		}
		if (!string)
			break;
		if (i)
			sink_text(&s->sink, ", ");
		if (s->sink.length + sizeof("\"x\", ...]") > s->sink.room) {
			s->is_cut = 1;
			sink_text(&s->sink, "...");
			break;
		}
		stp_show(s, STP_TYPE_str, string);
	}
	sink_byte(&s->sink, ']');
}

void stp_show_environment(struct stp_showing *s, s64 address)
{
	s64 count = 0, string;

	for (; address && count <= MOST_VARIABLES_COUNTED; count++) {
		if (!read_field(&string, address + count * s->long_size, s->long_size)) {
			stp_show_number(s, "%p", address);
			return;
		}
		if (!string)
			break;
	}
	if (count > MOST_VARIABLES_COUNTED)
		stp_show_number(s, "[/* over %d vars */]", MOST_VARIABLES_COUNTED);
	else
		stp_show_number(s, count == 1 ? "[/* %d var */]" : "[/* %d vars */]", count);
}

enum {
	FAMILY_UNIX = 1,
	FAMILY_INET = 2,
	FAMILY_INET6 = 10,
	FAMILY_NETLINK = 16,
};

/* The start of any struct sockaddr, as the largest of those that are decoded. */
struct socket_address {
	u16 family;
	u8 port[2];
	union {
		u8 host[4];
		u8 flow[4];
		u32 netlink_port;
	};
	union {
		u8 host6[16];
		u32 netlink_groups;
	};
	u32 scope;
};

static s64 big_endian(const u8 *bytes, u32 count)
{
	s64 value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

static void show_host(struct stp_showing *s, const struct socket_address *a)
{
	if (a->family == FAMILY_INET)
		stp_format_ipv4(&s->sink, a->host);
	else
		stp_format_ipv6(&s->sink, a->host6);
}

static int has_host(const struct socket_address *a, s32 length)
{
	return (a->family == FAMILY_INET && length >= 8) ||
	       (a->family == FAMILY_INET6 && length >= 24);
}

static void show_whole_address(struct stp_showing *s, const struct socket_address *a, s64 address,
			       s32 length)
{
	sink_byte(&s->sink, '{');
	stp_show(s, STP_TYPE_address_family, a->family);
	if (has_host(a, length)) {
		sink_text(&s->sink, ", ");
		show_host(s, a);
		stp_show_number(s, ", %d", big_endian(a->port, 2));
	} else if (a->family == FAMILY_UNIX && length > 2) {
		/* A name that starts with a NUL is abstract, and all of its bytes count. */
		sink_text(&s->sink, ", ");
		stp_show_text(s, address + 2, length - 2, ~0ULL,
			      STP_TEXT_QUOTED | (a->port[0] ? 0 : STP_TEXT_BINARY));
	} else if (a->family == FAMILY_NETLINK && length >= 12) {
		stp_show_number(s, ", pid=%d", a->netlink_port);
		stp_show_number(s, ", groups=%08x", a->netlink_groups);
	}
	sink_byte(&s->sink, '}');
}

void stp_show_socket_address(struct stp_showing *s, s64 address, s32 length,
			     enum stp_address_part part)
{
	struct socket_address a = { 0 };

	if (!address)
		sink_text(&s->sink, part <= STP_ADDRESS_FAMILY ? "NULL" : "");
	else if (length < 2 ||
		 !stp_try_read(&a, address, (u32)length < sizeof(a) ? length : sizeof(a), 1))
		stp_show_number(s, "%p", address);
	else if (part == STP_ADDRESS_WHOLE)
		show_whole_address(s, &a, address, length);
	else if (part == STP_ADDRESS_FAMILY)
		stp_show(s, STP_TYPE_address_family, a.family);
	else if (!has_host(&a, length))
		return;
	else if (part == STP_ADDRESS_HOST)
		show_host(s, &a);
	else if (part == STP_ADDRESS_PORT)
		stp_show_number(s, "%d", big_endian(a.port, 2));
	else if (a.family == FAMILY_INET6)
		stp_show_number(s, "%d",
				part == STP_ADDRESS_FLOW ? big_endian(a.flow, 4) : a.scope);
}
