/* The locks that choose_sharing() gave a handler.  They are taken in one order, and all those of a
 * stage at once, just before the first statement that needs any.  A relaxed array's shard is locked
 * after those, for one use, during which the script takes no other lock. */
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

static void add_lock(struct lowerer *l, const struct access *access)
{
	struct held_lock held = { .global = access->global,
				  .index = access->keys,
				  .lock = new_register(l, IR_LOCK) };

	for (uint32_t i = 0; access->keys && i < access->global->arity; i++) {
		enum ir_type type = ir_type_of(access->global->keys[i].type);
		struct ir_register *key = register_with(l, empty_value(type));

		vec_push(l->arena, &held.keys, key);
		if (type == IR_STRING)
			take_room(l, 1);
	}
	vec_push(l->arena, &l->r.locks, held);
}

void prepare_locks(struct lowerer *l)
{
	const struct effects *effects = l->r.effects;

	if (effects->script_lock == SCRIPT_LOCK_NONE && !effects->locks.count)
		l->r.holds_locks = STAGE_ALL;
	else
		l->r.held = register_with(l, ir_number(0));
	l->r.key_slots = l->r.slots;
	vec_each(access, &effects->locks)
		if (access.global->is_cold)
			add_lock(l, &access);
	l->r.cold_locks = l->r.locks.count;
	vec_each(access, &effects->locks)
		if (!access.global->is_cold)
			add_lock(l, &access);
}

static struct ir_operand named(struct lowerer *l, const struct global *global)
{
	return ir_named(home_of(l, &global->variable)->global);
}

static struct ir_operand find_lock(struct lowerer *l, const struct held_lock *held, uint64_t *slot)
{
	ir_operand_list keys = { 0 };

	if (!held->index)
		return DO(l, global_lock, named(l, held->global));
	vec_each(key, &held->keys) {
		struct ir_operand into =
			key->type == IR_STRING ? slot_room(l, (*slot)++) : NO_OPERAND;

		set_register(l, key, value_into(l, kid(held->index, key_index + 1), into));
		vec_push(l->arena, &keys, ir_read(key));
	}
	return DO_WITH(l, shard_lock, &keys, named(l, held->global));
}

/* What `held` is once it has been taken. */
static int64_t count_with(const struct lowerer *l, uint32_t lock)
{
	return lock + 1 + (lock >= l->r.cold_locks);
}

static void take_listed_locks(struct lowerer *l, uint32_t first, uint32_t end)
{
	uint64_t key_slot = l->r.key_slots;

	for (uint32_t i = first; i < end; i++) {
		const struct held_lock *held = &l->r.locks.items[i];

		set_register(l, held->lock, find_lock(l, held, &key_slot));
		jump_unless(l, DO(l, lock, ir_read(held->lock)), IR_EVEN, l->r.done);
		set_register(l, l->r.held, ir_number(count_with(l, i)));
	}
}

static void act_on_array(struct lowerer *l, enum ir_operation operation,
			 const struct global *global, struct span span)
{
	operate(l, operation, OPERANDS(named(l, global)), NULL);
	check_errors(l, span);
}

static bool is_taken_over(const struct access *access)
{
	return access->global->is_handed_over && access->use != USE_ADD;
}

static void take_over(struct lowerer *l)
{
	struct span span = l->r.handler->body->span;

	vec_each(access, &l->r.effects->accesses) {
		if (is_taken_over(&access) && access.global->arity)
			act_on_array(l, IR_hand_over, access.global, span);
		else if (is_taken_over(&access))
			DO(l, gather, named(l, access.global));
	}
	DO_BARE(l, let_cpus_run);
	vec_each(access, &l->r.effects->accesses)
		if (is_taken_over(&access) && access.global->arity)
			act_on_array(l, IR_settle, access.global, span);
}

static void take_other_locks(struct lowerer *l)
{
	enum script_lock script_lock = l->r.effects->script_lock;

	if (script_lock != SCRIPT_LOCK_NONE)
		jump_unless(l,
			    script_lock == SCRIPT_LOCK_OWN_SHARE ? DO_BARE(l, lock_own_share)
								 : DO_BARE(l, lock_all),
			    IR_EVEN, l->r.done);
	set_register(l, l->r.held, ir_number(l->r.cold_locks + 1));
	take_listed_locks(l, l->r.cold_locks, l->r.locks.count);
	if (script_lock == SCRIPT_LOCK_HAND_OVER)
		take_over(l);
}

static struct ir_operand holds(struct lowerer *l, int64_t count)
{
	if (count == 1)
		return ir_read(l->r.held);
	return DO(l, greater_equal, ir_read(l->r.held), ir_number(count));
}

void take_locks(struct lowerer *l, enum lock_stage stage)
{
	enum lock_stage before = l->r.holds_locks;
	uint64_t slots = l->r.slots;
	struct nesting branch;

	if (stage <= before)
		return;
	l->r.holds_locks = stage;
	l->r.strings_may_change = false;
	if (before < STAGE_COLD && l->r.cold_locks) {
		branch = open_unless(l, holds(l, 1), IR_EVEN);
		take_listed_locks(l, 0, l->r.cold_locks);
		close_nesting(l, branch);
	}
	if (stage == STAGE_ALL &&
	    (l->r.effects->script_lock != SCRIPT_LOCK_NONE || l->r.locks.count > l->r.cold_locks)) {
		branch = open_unless(l, holds(l, l->r.cold_locks + 1), IR_EVEN);
		take_other_locks(l);
		close_nesting(l, branch);
	}
	l->r.slots = slots;
}

static void release_listed_locks(struct lowerer *l, uint32_t first, uint32_t end)
{
	for (uint32_t i = end; i-- > first;) {
		struct nesting branch = open_if(l, holds(l, count_with(l, i)), IR_EVEN);

		DO(l, unlock, ir_read(l->r.locks.items[i].lock));
		close_nesting(l, branch);
	}
}

void release_locks(struct lowerer *l)
{
	enum script_lock script_lock = l->r.effects->script_lock;

	release_listed_locks(l, l->r.cold_locks, l->r.locks.count);
	if (script_lock != SCRIPT_LOCK_NONE) {
		struct nesting branch = open_if(l, holds(l, l->r.cold_locks + 1), IR_EVEN);

		if (script_lock == SCRIPT_LOCK_OWN_SHARE)
			DO_BARE(l, unlock_own_share);
		else
			DO_BARE(l, unlock_all);
		close_nesting(l, branch);
	}
	release_listed_locks(l, 0, l->r.cold_locks);
}

/* A handler that lets the CPUs run has all its share of the data already, but a function may be
 * called by one of either kind. */
void settle_shares(struct lowerer *l, const struct expr *lvalue)
{
	const struct global *global = lvalue_name((struct expr *)lvalue)->variable->global;

	if (!global || global->sharing != SHARING_SPLIT ||
	    l->r.effects->script_lock == SCRIPT_LOCK_HAND_OVER)
		return;
	if (global->arity) {
		if (global->is_handed_over)
			act_on_array(l, IR_settle, global, lvalue->span);
		return;
	}
	struct nesting branch = open_unless(
		l, l->r.function && global->is_handed_over ? DO_BARE(l, cpus_run) : ir_number(0),
		IR_EVEN);

	DO(l, gather, named(l, global));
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
