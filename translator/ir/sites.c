/* The fields of each kind of site, for code that treats all kinds alike. */
#include "translator/ir/ir.h"

#define NUMBER(field) add(arena, &out, (struct ir_at_field){ #field, NULL, at->field })
#define TEXT(field) add(arena, &out, (struct ir_at_field){ #field, at->field, 0 })

static void add(struct arena *arena, ir_at_field_list *fields, struct ir_at_field field)
{
	if (field.text || field.number)
		vec_push(arena, fields, field);
}

ir_at_field_list ir_at_fields(struct arena *arena, const struct stp_at *at)
{
	ir_at_field_list out = { 0 };

	switch (at->kind) {
	case STP_AT_NOTHING:
		break;
	case STP_AT_PHASE:
		NUMBER(phase.when);
		break;
	case STP_AT_TIMER:
	case STP_AT_PROFILE:
		NUMBER(timer.period);
		NUMBER(timer.spread);
		NUMBER(timer.in_ticks);
		break;
	case STP_AT_INPUT:
		NUMBER(input.by_line);
		break;
	case STP_AT_PROCFS:
		TEXT(procfs.path);
		NUMBER(procfs.mode);
		NUMBER(procfs.size);
		NUMBER(procfs.writes);
		break;
	case STP_AT_CODE:
		TEXT(code.module.name);
		TEXT(code.module.build_id);
		TEXT(code.symbol);
		NUMBER(code.address);
		NUMBER(code.options);
		NUMBER(code.maxactive);
		NUMBER(code.running);
		break;
	case STP_AT_TRACEPOINT:
		TEXT(tracepoint.module.name);
		TEXT(tracepoint.module.build_id);
		TEXT(tracepoint.name);
		TEXT(tracepoint.record_system);
		NUMBER(tracepoint.argument_count);
		NUMBER(tracepoint.is_optional);
		break;
	case STP_AT_SYSCALL:
		NUMBER(syscall.row);
		NUMBER(syscall.described);
		break;
	case STP_AT_WATCHPOINT:
		NUMBER(watchpoint.address);
		TEXT(watchpoint.step_ender);
		NUMBER(watchpoint.step_ender_address);
		NUMBER(watchpoint.length);
		NUMBER(watchpoint.is_absolute);
		NUMBER(watchpoint.reads);
		break;
	case STP_AT_NETFILTER:
		NUMBER(netfilter.family);
		NUMBER(netfilter.hook);
		NUMBER(netfilter.priority);
		break;
	case STP_AT_PERF:
		TEXT(perf.counter);
		NUMBER(perf.type);
		NUMBER(perf.config);
		NUMBER(perf.rate);
		NUMBER(perf.process);
		break;
	case STP_AT_UPROBE:
		NUMBER(uprobe.process);
		NUMBER(uprobe.file);
		NUMBER(uprobe.offset);
		NUMBER(uprobe.semaphore);
		NUMBER(uprobe.step_count);
		break;
	case STP_AT_PROCESS:
		NUMBER(process.process);
		NUMBER(process.event);
		break;
	}
	return out;
}
