/* Shows a value by its type: numbers and constants here, and the rest through pointees.c. */
#include "syscalls/show.h"

enum width {
	WIDTH_INT,
	WIDTH_UINT,
	WIDTH_LONG,
	WIDTH_WHOLE,
};

enum method {
	METHOD_PRINT,
	METHOD_CODE,
	METHOD_LAYOUT,
	METHOD_NAMES,
};

static const struct type {
	const char *name, *format;
	u8 width, method;
	u16 first, count;
} types[STP_SHOWN_TYPES] = {
#define TYPE(name, width, method, format, first, count)                                            \
	[STP_TYPE_##name] = { #name, format, WIDTH_##width, METHOD_##method, first, count },
#include "syscalls/type_table.h"
};

/* Offsets into one string, so that loading needs no relocation for each. */
static const struct constant {
	u32 value, mask, text;
} constants[] = {
#define CONSTANT(text, offset, value, mask) { (u32)(value), (u32)(mask), offset },
#include "syscalls/type_table.h"
};

/* The constants' names, end to end. */
static const struct {
#define CONSTANT(text, offset, value, mask) char at_##offset[sizeof(text)];
#include "syscalls/type_table.h"
} all_texts = {
#define CONSTANT(text, offset, value, mask) text,
#include "syscalls/type_table.h"
};

static const char *const texts = (const char *)&all_texts;

enum stp_shown_type stp_shown_type_named(const char *name)
{
	for (u32 type = STP_NO_TYPE + 1; type < STP_SHOWN_TYPES; type++)
		if (!__builtin_strcmp(types[type].name, name))
			return type;
	return STP_NO_TYPE;
}

void stp_show_number(struct stp_showing *s, const char *format, s64 number)
{
	stp_format(&s->sink, format, &(union stp_value){ .number = number });
}

static void show_names(struct stp_showing *s, const struct type *type, s64 value)
{
	const struct constant *each = &constants[type->first], *end = each + type->count;
	u64 named = 0;

	for (; each < end; each++) {
		if (each->mask == ~0U && (value == each->value || value == (s32)each->value)) {
			sink_text(&s->sink, texts + each->text);
			return;
		}
		if (each->mask == ~0U || (each->mask & named) ||
		    (value & each->mask) != each->value)
			continue;
		if (named)
			sink_byte(&s->sink, '|');
		sink_text(&s->sink, texts + each->text);
		named |= each->mask;
	}
	if (type->width == WIDTH_INT && type->format[1] != 'd')
		value = (u32)value;
	if (named && !(value & ~named))
		return;
	if (named)
		sink_byte(&s->sink, '|');
	stp_show_number(s, type->format, value & ~named);
}

static void show_signals(struct stp_showing *s, u64 mask)
{
	if (!mask)
		sink_text(&s->sink, "EMPTY");
	for (s64 signal = 1; mask; signal++, mask >>= 1) {
		if (!(mask & 1))
			continue;
		show_names(s, &types[STP_TYPE_signal], signal);
		if (mask > 1)
			sink_byte(&s->sink, '|');
	}
}

/* Programs often block nearly every signal, and all those names would hide the few that matter. */
static void show_signal_mask(struct stp_showing *s, u64 mask)
{
	u32 count = 0;

	for (u64 rest = mask; rest; rest &= rest - 1)
		count++;
	if (count < 48) {
		show_signals(s, mask);
		return;
	}
	sink_text(&s->sink, "~(");
	show_signals(s, ~mask);
	sink_byte(&s->sink, ')');
}

static enum stp_shown_type protocol_type(s32 family)
{
	enum {
		INET = 2,
		INET6 = 10,
		NETLINK = 16
	};

	if (family == INET || family == INET6)
		return STP_TYPE_ip_protocol;
	return family == NETLINK ? STP_TYPE_netlink_protocol : STP_TYPE_int;
}

static enum stp_shown_type option_type(s32 level)
{
	static const u8 by_level[] = {
		[0] = STP_TYPE_ip_option,
		[1] = STP_TYPE_general_option,
		[6] = STP_TYPE_tcp_option,
		[41] = STP_TYPE_ipv6_option,
	};

	return (u32)level < sizeof(by_level) && by_level[level] ? by_level[level] : STP_TYPE_int;
}

/* A request with no name is taken apart, as the macro _IOC() would put it together. */
static void show_request(struct stp_showing *s, u32 request)
{
	const struct type *type = &types[STP_TYPE_ioctl_name];

	for (u32 i = type->first; i < type->first + type->count; i++) {
		if (constants[i].value == request) {
			sink_text(&s->sink, texts + constants[i].text);
			return;
		}
	}
	sink_text(&s->sink, "_IOC(");
	show_names(s, &types[STP_TYPE_ioctl_direction], request >> 30);
	stp_show_number(s, ", %#x", request >> 8 & 0xff);
	stp_show_number(s, ", %#x", request & 0xff);
	stp_show_number(s, ", %#x)", request >> 16 & 0x3fff);
}

static void show_by_code(struct stp_showing *s, enum stp_shown_type type, s64 value)
{
	switch (type) {
	case STP_TYPE_str:
		stp_show_text(s, value, ~0ULL, ~0ULL, STP_TEXT_QUOTED);
		break;
	case STP_TYPE_counted:
		stp_show_text(s, value, (u32)s->next, ~0ULL, STP_TEXT_QUOTED);
		break;
	case STP_TYPE_buffer:
		stp_show_text(s, value, s->next, s->most, STP_TEXT_QUOTED | STP_TEXT_BINARY);
		break;
	case STP_TYPE_argv:
		stp_show_strings(s, value);
		break;
	case STP_TYPE_envp:
		stp_show_environment(s, value);
		break;
	case STP_TYPE_sockaddr:
	case STP_TYPE_endpoint:
		stp_show_socket_address(s, value, s->next, STP_ADDRESS_WHOLE);
		break;
	case STP_TYPE_protocol:
		stp_show(s, protocol_type(s->first), value);
		break;
	case STP_TYPE_socket_option:
		stp_show(s, option_type(s->previous), value);
		break;
	case STP_TYPE_signal_mask:
		show_signal_mask(s, value);
		break;
	case STP_TYPE_ioctl_request:
		show_request(s, value);
		break;
	case STP_TYPE_iovec_in:
	case STP_TYPE_iovec_out:
		stp_show_vectors(s, value, (u32)s->next, type == STP_TYPE_iovec_out);
		break;
	case STP_TYPE_msghdr_in:
	case STP_TYPE_msghdr_out:
		stp_show_message(s, value, type == STP_TYPE_msghdr_out);
		break;
	case STP_TYPE_mmsghdr_in:
	case STP_TYPE_mmsghdr_out:
		stp_show_messages(s, value, (u32)s->next, type == STP_TYPE_mmsghdr_out);
		break;
	default:
		stp_show_number(s, "%p", value);
	}
}

void stp_show(struct stp_showing *s, enum stp_shown_type type, s64 value)
{
	const struct type *t = &types[type];

	if (t->width == WIDTH_UINT)
		value = (u32)value;
	else if (t->width == WIDTH_INT || (t->width == WIDTH_LONG && s->long_size == 4))
		value = (s32)value;

	if (t->method == METHOD_PRINT)
		stp_show_number(s, t->format, value);
	else if (t->method == METHOD_NAMES)
		show_names(s, t, value);
	else if (t->method == METHOD_LAYOUT)
		stp_show_layout(s, t->format, value);
	else
		show_by_code(s, type, value);
}
