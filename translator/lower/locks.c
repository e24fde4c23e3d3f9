/* The locks that choose_sharing() gave a handler.  They are all taken at once, in one order, just
 * before the first statement that needs any.  A relaxed array's shard is locked after those, for
 * one use, during which the script takes no other lock. */
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

void prepare_locks(struct lowerer *l)
{
	const struct effects *effects = l->r.effects;

	l->r.holds_locks = effects->script_lock == SCRIPT_LOCK_NONE && !effects->locks.count;
	if (!l->r.holds_locks)
		l->r.held = register_with(l, ir_number(0));
	l->r.key_slots = l->r.slots;
	vec_each(access, &effects->locks) {
		struct held_lock held = { .global = access.global,
					  .lock = new_register(l, IR_LOCK) };

		for (uint32_t i = 0; access.keys && i < access.global->arity; i++) {
			enum ir_type type = ir_type_of(access.global->keys[i].type);
			struct ir_register *key = register_with(l, empty_value(type));

			vec_push(l->arena, &held.keys, key);
			if (type == IR_STRING)
				take_room(l, 1);
		}
		vec_push(l->arena, &l->r.locks, held);
	}
}

static struct ir_operand find_lock(struct lowerer *l, const struct held_lock *held,
				   const struct expr *index, uint64_t *slot)
{
	struct ir_operand global = ir_named(home_of(l, &held->global->variable)->global);
	ir_operand_list keys = { 0 };

	if (!index)
		return DO(l, global_lock, global);
	vec_each(key, &held->keys) {
		struct ir_operand into =
			key->type == IR_STRING ? slot_room(l, (*slot)++) : NO_OPERAND;

		set_register(l, key, value_into(l, kid(index, key_index + 1), into));
		vec_push(l->arena, &keys, ir_read(key));
	}
	return DO_WITH(l, shard_lock, &keys, global);
}

void take_locks(struct lowerer *l)
{
	const struct effects *effects = l->r.effects;
	uint64_t slots = l->r.slots, key_slot = l->r.key_slots;
	struct nesting branch = open_unless(l, ir_read(l->r.held), IR_EVEN);

	l->r.holds_locks = true;
	l->r.strings_may_change = false;
	if (effects->script_lock != SCRIPT_LOCK_NONE)
		jump_unless(l,
			    effects->script_lock == SCRIPT_LOCK_ALL ? DO_BARE(l, lock_all)
								    : DO_BARE(l, lock_own_share),
			    IR_EVEN, l->r.done);
	set_register(l, l->r.held, ir_number(1));
	vec_each(held, &l->r.locks) {
		set_register(l, held.lock,
			     find_lock(l, &held, effects->locks.items[held_index].keys, &key_slot));
		jump_unless(l, DO(l, lock, ir_read(held.lock)), IR_EVEN, l->r.done);
		set_register(l, l->r.held, ir_number(held_index + 2));
	}
	close_nesting(l, branch);
	l->r.slots = slots;
}

void release_locks(struct lowerer *l)
{
	enum script_lock script_lock = l->r.effects->script_lock;
	struct nesting branch;

	for (uint32_t i = l->r.locks.count; i-- > 0;) {
		branch = open_if(l, DO(l, greater_equal, ir_read(l->r.held), ir_number(i + 2)),
				 IR_EVEN);
		DO(l, unlock, ir_read(l->r.locks.items[i].lock));
		close_nesting(l, branch);
	}
	if (script_lock == SCRIPT_LOCK_NONE)
		return;
	branch = open_if(l, ir_read(l->r.held), IR_EVEN);
	if (script_lock == SCRIPT_LOCK_ALL)
		DO_BARE(l, unlock_all);
	else
		DO_BARE(l, unlock_own_share);
	close_nesting(l, branch);
}

void lock_row(struct lowerer *l, const struct expr *element, const ir_operand_list *keys)
{
	const struct global *global = lvalue_name((struct expr *)element)->variable->global;

	if (!global || !global->locks_each_use ||
	    (l->r.handler && (l->r.handler->provider->phase == PHASE_ALONE ||
			      l->r.effects->script_lock == SCRIPT_LOCK_ALL)))
		return;
	struct ir_operand array = global_of_lvalue(l, element);
	struct ir_operand lock = DO_WITH(l, shard_lock, keys, array);

	fail_unless(l, DO(l, lock, lock), element->span);
	l->r.row_array = array;
	l->r.row_lock = lock;
}

void drop_row_lock(struct lowerer *l)
{
	if (l->r.row_lock.kind != IR_NOTHING)
		DO(l, unlock_shard, l->r.row_array, l->r.row_lock);
}

void unlock_row(struct lowerer *l)
{
	drop_row_lock(l);
	l->r.row_lock = NO_OPERAND;
}
