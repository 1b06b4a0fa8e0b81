/* Moves: replacement and refresh, with whole and partial certificates, and an erasure that races them.

   It mirrors
     deal       shardnode/repair/dealer.py
     install    shardnode/repair/receiver.py
     recover    shardnode/repair/recovery.py and uncertified.py, as one step (see recovery.pml)
     adopt      OpenRecord.advance in shardnode/custody/record.py
     erase      OpenRecord.bury, and the receipt in shardnode/custody/apply.py
     WHOLE, PARTIAL   verify_whole_or_partial in governance/rules/seeds/generations.py
     judge      Tally.count in governance/rules/seeds/receipts.py

   Generation 0 is the host's. Each later one is an order's, and its index is its rank. The first
   order refreshes, or replaces the last holder. The second follows the first or is its rival, and
   refreshes, or replaces that holder or another.

   Faults. Each step is one transaction on disk, and none has to happen. So a crash, a node that is
   lost for good, and a late or lost message are all steps not taken. One node may be faulty too:
   either its disk goes back to the day of sealing, or it lies. The liar deals and signs whatever it
   is asked to, keeps every share against an erasure and none for the owner, and gives a receipt that
   names no move.

   It leaves out
   - the arithmetic: a share is a bit, and a false dealing is one that was not given;
   - the reasons for a move, the placement rule, rationing, being current, and the vouching that a
     certificate waits for, which only forbid steps;
   - two sets of dealings for one order, fragments, compost, and the delay before an erasure on
     shared storage is final;
   - rosters and certificates that are invented, and the drop notices of 0.1.0 (but see BARE_DROP);
   - that a node keeps only the highest roster for one set of holders;
   - statements other than an erasure.

   Properties
     no_share_is_dropped_too_soon   Until the erasure, some usable generation has its shares on n
                                    honest nodes, less the faulty one. So t of them are left while no
                                    more than n-t nodes are faulty or lost.
     erasure_is_final               Once the host's count tolerates the faults that there were, no
                                    generation has t shares, even an uncertified one, then or later.

   Planted flaws
     DROP_ON_PARTIAL    a partial certificate makes nodes drop older shares
     UNRECORDED_ORDER   a dealer does not record the order
     BARE_DROP          a drop notice names only the successor */

#include "common.pml"

#ifndef N
#define N 3
#endif
#ifndef ORDERS
#define ORDERS 2
#endif
#ifndef FAULTS
#define FAULTS 1
#endif
#define T (N / 2 + 1)
#define NODES (N + 1)
#define GENERATIONS (ORDERS + 1)
#define TO_DESTROY (N - T + 1)

/* By generation: its roster and parent, and who has dealt for it and signed it. */
byte holders[GENERATIONS], parent[GENERATIONS], dealt[GENERATIONS], ready[GENERATIONS];

/* The honest nodes' disks. */
byte has[GENERATIONS], knows[GENERATIONS], certified[NODES], erased;

byte liar, faults;

/* The host's tally: who is out of each generation, and whose receipt or drop notice names it. */
byte out[GENERATIONS], namers[GENERATIONS];
#define NAMED(g) (g == 0 || namers[g])

hidden byte no_share_is_dropped_too_soon, erasure_is_final;
hidden byte i, j, pass, possible, set_aside, most, kept;
hidden short tolerates, margin, undealt[GENERATIONS];

#define DEALT(g) (g == 0 || size[dealt[g] | liar & holders[parent[g]]] >= T)
#define SIGNERS(g) (ready[g] | liar & holders[g])
#define WHOLE(g) (SIGNERS(g) == holders[g])
#define PARTIAL(g) (size[SIGNERS(g)] > T && (SIGNERS(g) & ~holders[certified[me]]))
#define USABLE(g) (g == certified[me] || g > certified[me] && PARTIAL(g))
#define KEEPS (!IN(me, erased | liar))

#ifdef DROP_ON_PARTIAL
#define REPLACES(g) (WHOLE(g) || PARTIAL(g))
#else
#define REPLACES(g) WHOLE(g)
#endif

inline forget() {
    EACH(i, GENERATIONS) { has[i] = has[i] & ~ONE(me); knows[i] = knows[i] & ~ONE(me) }
    certified[me] = 0
}

inline involve(generation) { /* every node knows of generation 0 */
    knows[generation] = knows[generation] | (generation -> ONE(me) : 0)
}

inline store() {
    has[g] = has[g] | ONE(me);
    involve(g)
}

inline adopt() {
    certified[me] = g;
    involve(g);
    EACH(i, g) { has[i] = has[i] & ~ONE(me) }
    skip
}

/* The host hears that this node is out of the first `ended` generations, and which ones it names. */
inline tell_host(ended, NAMES) {
    EACH(j, ended) { out[j] = out[j] | ONE(me) & holders[j] }
    for (i : 1 .. ORDERS) { if :: NAMES -> namers[i] = namers[i] | ONE(me) :: else fi }
    skip
}

/* What one node can do about one generation. */
proctype holder(byte me; byte g) {
end:
    do
    :: d_step { /* deal */
        KEEPS && !DEALT(g) && USABLE(parent[g]) && IN(me, has[parent[g]] & ~dealt[g]) ->
        dealt[g] = dealt[g] | ONE(me);
#ifndef UNRECORDED_ORDER
        involve(g);
#endif
        if :: DEALT(g) -> dealt[g] = holders[parent[g]] :: else fi /* who they were no longer matters */
    }
    :: d_step { /* install: the sub-shares may have been fetched before the dealers erased */
        KEEPS && g > certified[me] && DEALT(g) && USABLE(parent[g]) &&
        IN(me, holders[g] & ~(has[g] & ready[g])) ->
        store();
        involve(parent[g]);
        ready[g] = ready[g] | ONE(me)
    }
    :: d_step { /* recover */
        KEEPS && g >= certified[me] && DEALT(g) && IN(me, holders[g] & ~has[g]) &&
        size[has[g] | liar & holders[g]] >= T ->
        REACH("a share with no certificate is recovered", !USABLE(g) && !WHOLE(g));
        store()
    }
    :: d_step { /* adopt a certificate; the drop notice never reaches the host */
        KEEPS && g > certified[me] && REPLACES(g) -> adopt()
    }
    :: d_step { /* the same, but it does */
        KEEPS && g > certified[me] && REPLACES(g) -> adopt();
#ifdef BARE_DROP
        tell_host(g, i == g)
#else
        tell_host(g, IN(me, knows[i]))
#endif
    }
    :: d_step { /* erase, and give a receipt */
        KEEPS && g == 0 ->
        tell_host(GENERATIONS, IN(me, knows[i]));
        forget();
        erased = erased | ONE(me)
    }
    :: d_step { /* the disk goes back */
        g == 0 && faults < FAULTS ->
        faults++;
        forget();
        has[0] = has[0] | ONE(me) & holders[0];
        erased = erased & ~ONE(me)
    }
    od
}

/* Sets `tolerates`. A roster that falls short is set aside if the receipts show that it was never dealt. */
inline judge() {
    possible = 1; set_aside = 0;
    EACH(i, GENERATIONS) {
        undealt[i] = N;
        if :: size[namers[i]] >= T -> possible = possible | ONE(i) :: else fi
    }
    EACH(pass, ORDERS) {
        for (i : 1 .. ORDERS) {
            EACH(j, GENERATIONS) {
                margin = size[out[j] & ~namers[i]] - TO_DESTROY;
                if :: IN(j, possible) && margin < undealt[i] -> undealt[i] = margin :: else fi
            }
            if :: NAMED(i) && undealt[i] < 0 -> possible = possible | ONE(i) :: else fi
        }
    }
    tolerates = N;
    EACH(i, GENERATIONS) {
        margin = size[out[i]] - TO_DESTROY;
        if
        :: NAMED(i) && margin < 0 && !IN(i, possible) -> set_aside = true
        :: NAMED(i) && (margin >= 0 || IN(i, possible)) && margin < tolerates -> tolerates = margin
        :: else
        fi
    }
    /* The weakest ruling counts, even of a roster that is ended: the one set aside may be its child. */
    EACH(i, GENERATIONS) {
        if
        :: set_aside && NAMED(i) && !IN(i, possible) && undealt[i] < tolerates -> tolerates = undealt[i]
        :: else
        fi
    }
}

proctype observer() {
end:
    do
    :: d_step {
        most = 0; kept = 0;
        EACH(i, GENERATIONS) {
            j = size[has[i] | (DEALT(i) -> liar & holders[i] : 0)];
            if :: j > most -> most = j :: else fi;
            j = size[has[i]];
            if :: (WHOLE(i) || size[SIGNERS(i)] > T) && j > kept -> kept = j :: else fi
        }
        CHECK(no_share_is_dropped_too_soon, erased || kept >= N - faults);
        judge();
        CHECK(erasure_is_final, tolerates < faults || most < T);

        REACH("every old share is dropped", !erased && !has[0]);
        REACH("an erasure counts while a new holder has a share", tolerates >= 0 && IN(N, has[1]));
        REACH("an unfinished order is set aside", tolerates >= 0 && set_aside);
#if FAULTS
        REACH("an erasure counts despite a liar", liar && tolerates > 0 && WHOLE(1));
        REACH("a restored disk undoes a bare majority", !liar && tolerates == 0 && most >= T);
#endif
#if ORDERS > 1
        REACH("two rivals are certified", parent[2] == 0 && WHOLE(1) && WHOLE(2));
#endif
#if N > T + 1
        REACH("a share of a partial generation is recovered", !WHOLE(1) && (has[1] & ~ready[1]));
#endif
        skip
    }
    od
}

init {
    byte me, g;
    atomic {
        d_step { count_sets(); holders[0] = FIRST(N); has[0] = FIRST(N); ready[0] = FIRST(N) }
        /* With one spare, a roster is all the nodes but one. */
        select (me : N - 1 .. N);
        holders[1] = FIRST(NODES) & ~ONE(me);
#if ORDERS > 1
        if :: parent[2] = 0 :: parent[2] = 1 fi;
        select (me : N - 2 .. N);
        holders[2] = FIRST(NODES) & ~ONE(me);
#endif
#if FAULTS
        if
        :: skip
        :: select (me : N - 1 - ORDERS .. N); /* the nodes before these are alike */
           liar = ONE(me); faults = 1; has[0] = has[0] & ~liar;
           d_step { tell_host(GENERATIONS, false) }
        fi;
#endif
        EACH(me, NODES) { EACH(g, GENERATIONS) { run holder(me, g) } }
        run observer()
    }
}
