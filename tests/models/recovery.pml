/* Recovery: t helpers give a holder its lost share back.

   It mirrors
     ask, store       Recovery._try and Recovery._store in shardnode/repair/recovery.py
     help, part_of    Recovery.help, and `part_for` and `balance` in seedwire/crypto/sharing.py
     MASK             shardnode/repair/masks.py, and `_digest` in recovery.py
     the count        Tally.count in governance/rules/seeds/receipts.py, for one roster

   A search follows one of two stories.

   A liar asks. The first LIARS nodes pool what they have. Node 0 asks every team of helpers, in any
   order and always with the same nonce, and keeps each part that it is sent. A part is a linear form
   in the polynomial's coefficients and the masks, over the integers modulo 7, with the real weights.
   What the liars know is all that Gaussian elimination gets from those forms. A mask that a liar
   gives or gets is known to them, and is left out. An honest node is sent no more than a liar in its
   place could ask for, and a helper is sent only masks, so this covers every party.

   An honest node asks. Nodes 0 and 1 may lose their disks, or go back to the day of sealing, and
   recover in turn. Meanwhile an erasure reaches the nodes one by one. The last node may lie: it sends
   true or false parts, and gives a receipt but keeps its share. A recovery can break off at any step,
   as in a crash, and no step has to happen.

   It leaves out
   - commitments and signatures, which are taken to be sound, and the blinding half of a share;
   - a thief who has a node's keys but not its address;
   - being current, which only forbids steps; timers, fragments, and moves (see moves.pml).

   Properties
     shares_stay_secret   The liars know nothing of the polynomial but their own shares.
     shares_are_true      No honest node stores a false share.
     erasure_is_final     Once the receipts tolerate the liar and the disks that were put back after
                          erasing, fewer than t shares exist, then or later.

   Planted flaws
     UNMASKED             helpers do not mask their parts from the caller
     SAME_MASKS           the digest leaves out the helpers, so two teams use the same masks
     UNCHECKED_SUM        the caller does not check the sum against the commitments
     STORE_AFTER_ERASURE  the caller does not look for a tombstone before it stores the share */

#include "common.pml"

#ifndef N
#define N 5
#endif
#ifndef LIARS
#define LIARS 1
#endif
#ifndef RESTORES
#define RESTORES 2
#endif
#define T (N / 2 + 1)
#define TO_DESTROY (N - T + 1)

hidden byte shares_stay_secret, shares_are_true, erasure_is_final;

/* ---- A liar asks ---- */

#define P 7
#define MOD(x) (((x) % P + P) % P)
#define INVERSE(x) MOD((x) * (x) * (x) * (x) * (x))
#define SLOT(node) ((node) + 1)

#if N != 5
#error "the teams below are those of five holders"
#endif
#define TEAMS 4
#define TEAM(k) (FIRST(N) & ~1 & ~ONE((k) + 1)) /* the other holders but one */

/* A form has a column for each team's net mask between two helpers, and then the coefficients. */
#define PAIRS 6
#define PAIR(low, high) (((high) - 1) * ((high) - 2) / 2 + (low) - 1)
#ifdef SAME_MASKS
#define MASK(k, low, high) PAIR(low, high)
#else
#define MASK(k, low, high) ((k) * PAIRS + PAIR(low, high))
#endif
#define MASKS (TEAMS * PAIRS)
#define COLUMNS (MASKS + T)

byte sent[TEAMS]; /* the helpers whose parts the liar has */

hidden byte form[COLUMNS], basis[COLUMNS * COLUMNS], is_pivot[COLUMNS];
hidden byte i, j, k, column, learnt;
hidden int weight;

inline share_of(node) {
    EACH(j, COLUMNS) { form[j] = 0 }
    EACH(j, T) { form[MASKS + j] = weight; weight = MOD(weight * SLOT(node)) }
}

inline part_of(helper) {
    weight = 1;
    EACH(j, N) {
        if
        :: IN(j, TEAM(k)) && j != helper -> weight = MOD(weight * (SLOT(j) - SLOT(0)) * INVERSE(j - helper))
        :: else
        fi
    }
    share_of(helper);
#ifndef UNMASKED
    for (j : LIARS .. N - 1) {
        if
        :: IN(j, TEAM(k)) && j < helper -> form[MASK(k, j, helper)] = 1
        :: IN(j, TEAM(k)) && j > helper -> form[MASK(k, helper, j)] = P - 1
        :: else
        fi
    }
#endif
}

/* Adds `form` to what the liars know. `learnt` counts the independent forms that are free of masks. */
inline eliminate() {
    EACH(column, COLUMNS) {
        weight = form[column];
        if
        :: weight && is_pivot[column] ->
            EACH(j, COLUMNS) { form[j] = MOD(form[j] - weight * basis[column * COLUMNS + j]) }
        :: weight && !is_pivot[column] ->
            EACH(j, COLUMNS) { basis[column * COLUMNS + j] = MOD(form[j] * INVERSE(weight)) }
            is_pivot[column] = true;
            learnt = learnt + (column >= MASKS);
            break
        :: else
        fi
    }
    skip
}

proctype helper_of_liar(byte me; byte team) {
end:
    do
    :: d_step { IN(me, TEAM(team) & ~sent[team]) -> sent[team] = sent[team] | ONE(me) }
    od
}

proctype liars() {
end:
    do
    :: d_step {
        learnt = 0;
        EACH(j, COLUMNS) { is_pivot[j] = false }
        EACH(k, TEAMS) {
            for (i : LIARS .. N - 1) { if :: IN(i, sent[k]) -> part_of(i); eliminate() :: else fi }
        }
        /* With the next check, this shows that the parts add up to the caller's own share. */
        REACH("the parts give the caller a share", learnt == 1 && sent[0] == TEAM(0));
        EACH(i, LIARS) { weight = 1; share_of(i); eliminate() }
        CHECK(shares_stay_secret, learnt == LIARS)
    }
    od
}

/* ---- An honest node asks ---- */

byte has = FIRST(N), erased, receipts, liar, faults, restores;
byte caller, asked, answered; /* the recovery under way, which is only in the caller's memory */
bit is_false;

inline break_off() {
    caller = 0; asked = 0; answered = 0; is_false = false
}

inline restore() {
    restores++;
    faults = faults + (IN(me, erased) != 0);
    erased = erased & ~ONE(me);
    if :: caller == me -> break_off() :: else fi
}

#ifdef UNCHECKED_SUM
#define VERIFIES true
#else
#define VERIFIES (!is_false)
#endif
#ifdef STORE_AFTER_ERASURE
#define STILL_KEPT true
#else
#define STILL_KEPT (!IN(me, erased))
#endif
#define OWES_PART IN(me, asked & ~answered)

proctype holder(byte me) {
    byte spared;
end:
    do
    :: atomic { /* ask all the others but one */
        !asked && !IN(me, has | erased) ->
        select (spared : 1 .. N - 1);
        caller = me; asked = FIRST(N) & ~ONE(me) & ~ONE((me + spared) % N); spared = 0
    }
    :: d_step { OWES_PART && IN(me, has) -> answered = answered | ONE(me) } /* help */
    :: d_step { OWES_PART && IN(me, liar) -> answered = answered | ONE(me); is_false = true }
    :: d_step { /* store */
        asked && caller == me && answered == asked && VERIFIES && STILL_KEPT ->
        CHECK(shares_are_true, !is_false);
        REACH("a share comes back while another is lost", size[has] == T && !receipts);
        REACH("a share comes back after a helper has erased", asked & erased);
        REACH("a share comes back with the liar's help", asked & liar);
        has = has | ONE(me);
        break_off()
    }
    :: d_step { asked && caller == me -> break_off() }
    :: d_step { /* erase, and give a receipt */
        !IN(me, erased | liar) ->
        REACH("an erasure overtakes the last part", asked && caller == me && answered == asked);
        has = has & ~ONE(me); erased = erased | ONE(me); receipts = receipts | ONE(me)
    }
    :: d_step { me < 2 && restores < RESTORES -> restore(); has = has & ~ONE(me) }
    :: d_step { me < 2 && restores < RESTORES -> restore(); has = has | ONE(me) }
    od
}

proctype host() {
end:
    do
    :: d_step { CHECK(erasure_is_final, size[receipts] < TO_DESTROY + faults || size[has] < T) }
    od
}

init {
    byte me, team;
    atomic {
        d_step { count_sets() }
        if
        :: for (me : LIARS .. N - 1) { EACH(team, TEAMS) { run helper_of_liar(me, team) } }
           run liars()
        :: if :: skip :: liar = ONE(N - 1); receipts = liar; faults = 1 fi;
           EACH(me, N) { run holder(me) }
           run host()
        fi
    }
}
