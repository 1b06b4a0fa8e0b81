/* Charter voting: the nodes choose between two amendments of one parent charter.

   It mirrors
     LEADS, DECIDED, FULL     governance/rules/council/ballot.py
     pledge, confirm, vote    shardnode/council/amendments.py
     CERTIFIED                `verify` and `majority` in governance/rules/network/amendments.py

   The council has approved both amendments, and a node that knows of no leader may pledge for
   either, as when one was withdrawn and only some nodes have heard. A paper that has been signed
   may reach any node at any later time, or never. So a node's own state is only what binds it: its
   last round, the latest leader that it has seen, and its vote.

   Faults. Each step is one transaction on disk, and none has to happen. So a crash, a partition, and
   a late or lost message are all steps not taken. With LIARS, the last nodes have signed every
   pledge, confirmation and vote that there could be. With RESTORES, that many times a node loses its
   papers, and may sign again before it has them back: the majority that it catches up with need not
   have them.

   It leaves out
   - why a node may refuse to pledge (delays, pauses, rivals, stranded seeds), and the hour that a
     round lasts, which only forbid steps;
   - votes without pledges, which nodes of 0.1.0 cast, and the rules that free them;
   - what follows a fork: its detection, the review and rejoining.

   Properties
     one_charter          No two amendments both get a certificate, so no two honest nodes adopt
                          different ones. With crashes and lost messages it holds for any number of
                          nodes. With one liar or one restore it holds only if the number is even,
                          for then two majorities share two nodes.
     voting_can_finish    From every state, any majority of honest nodes gets a certificate within
                          three more rounds, with no word from the rest, once its nodes hear each
                          other and the council has left one amendment standing.

   Planted flaws
     HALF_IS_ENOUGH       half of the nodes count as a majority
     VOTE_AT_ONCE         a node votes for what it pledges, without waiting for a decision
     IGNORE_LEADER        a node that has confirmed still pledges for either amendment
     CONFIRM_LATE         a node confirms a round that it has left */

#include "common.pml"

#ifndef NODES
#define NODES 3
#endif
#ifndef ROUNDS
#define ROUNDS 2
#endif
#ifndef LIARS
#define LIARS 0
#endif
#ifndef RESTORES
#define RESTORES 0
#endif
#ifdef HALF_IS_ENOUGH
#define MAJORITY (NODES / 2)
#else
#define MAJORITY (NODES / 2 + 1)
#endif
#define HONEST (NODES - LIARS)

/* A round, from 1, and an amendment, 0 or 1, make a choice. Later rounds are higher, and 0 is none. */
#define CHOICE(round, amendment) (2 * (round) + (amendment))
#define ROUND(choice) ((choice) / 2)
#define AMENDMENT(choice) ((choice) % 2)
#define CHOICES CHOICE(ROUNDS + 4, 0)

typedef Ballot {
    byte pledged[CHOICES], confirmed[CHOICES], voted[2]; /* who has signed what */
    byte round[NODES], leader[NODES], bound[2]           /* what the honest nodes' disks say */
}
Ballot real;
hidden Ballot calm; /* a copy, on which a majority tries to finish */
byte restores;

hidden byte one_charter, voting_can_finish;
hidden byte i, c, up, sweep, best, last_full;

#define LEADS(s, c) (size[s.pledged[c]] >= MAJORITY)
#define DECIDED(s, c) (size[s.confirmed[c]] >= MAJORITY)
#define FULL(s, r) (size[s.pledged[CHOICE(r, 0)] | s.pledged[CHOICE(r, 1)]] >= MAJORITY)
#define CERTIFIED(s, amendment) (size[s.voted[amendment]] >= MAJORITY)

#ifdef IGNORE_LEADER
#define FOLLOWS(s, me, c) true
#else
#define FOLLOWS(s, me, c) (!s.leader[me] || AMENDMENT(s.leader[me]) == AMENDMENT(c))
#endif
#ifdef CONFIRM_LATE
#define IN_TIME(s, me, c) true
#else
#define IN_TIME(s, me, c) (s.round[me] <= ROUND(c))
#endif
#define MAY_BACK(s, me, c) (!IN(me, s.bound[1 - AMENDMENT(c)]))
#define MAY_PLEDGE(s, me, c) \
    (MAY_BACK(s, me, c) && s.round[me] < ROUND(c) && ROUND(s.leader[me]) <= ROUND(c) && FOLLOWS(s, me, c))
#define MAY_CONFIRM(s, me, c) (MAY_BACK(s, me, c) && s.leader[me] == c && IN_TIME(s, me, c))
#define MAY_VOTE(s, me, c) \
    (MAY_BACK(s, me, c) && s.leader[me] && AMENDMENT(s.leader[me]) == AMENDMENT(c) && DECIDED(s, c))

inline vote(s, me, c) {
    s.voted[AMENDMENT(c)] = s.voted[AMENDMENT(c)] | ONE(me);
    s.bound[AMENDMENT(c)] = s.bound[AMENDMENT(c)] | ONE(me)
}

inline pledge(s, me, c) {
    s.pledged[c] = s.pledged[c] | ONE(me);
    s.round[me] = ROUND(c);
#ifdef VOTE_AT_ONCE
    vote(s, me, c)
#endif
}

inline confirm(s, me, c) {
    s.confirmed[c] = s.confirmed[c] | ONE(me)
}

/* What one node can do about one choice. */
proctype node(byte me; byte choice) {
end:
    do
    :: d_step {
        MAY_PLEDGE(real, me, choice) && (ROUND(choice) == 1 || FULL(real, ROUND(choice) - 1)) ->
        pledge(real, me, choice)
    }
    :: d_step { choice > real.leader[me] && LEADS(real, choice) -> real.leader[me] = choice }
    :: d_step { MAY_CONFIRM(real, me, choice) -> confirm(real, me, choice) }
    :: d_step { MAY_VOTE(real, me, choice) -> vote(real, me, choice) }
#if RESTORES
    :: d_step { /* the disk is lost; the nodes are alike, so it is one of the first */
        me == restores && restores < RESTORES ->
        restores++;
        real.round[me] = 0; real.leader[me] = 0;
        real.bound[0] = real.bound[0] & ~ONE(me); real.bound[1] = real.bound[1] & ~ONE(me)
    }
#endif
    od
}

/* The nodes in `up` pool their own papers and the leaders that they have seen, and go on alone. */
inline finish() {
    best = 0; last_full = 0;
    EACH(c, 2) { calm.voted[c] = real.bound[c] & up; calm.bound[c] = real.bound[c] }
    EACH(c, CHOICES) { calm.pledged[c] = real.pledged[c] & up; calm.confirmed[c] = real.confirmed[c] & up }
#if RESTORES
    EACH(c, CHOICES) { /* a restored node has not got its later papers back */
        calm.confirmed[c] = calm.confirmed[c] & ~FIRST(restores);
        EACH(i, restores) {
            if :: ROUND(c) > real.round[i] -> calm.pledged[c] = calm.pledged[c] & ~ONE(i) :: else fi
        }
    }
#endif
    EACH(i, HONEST) {
        calm.round[i] = real.round[i];
        if :: IN(i, up) && real.leader[i] > best -> best = real.leader[i] :: else fi;
        if :: IN(i, up) && real.round[i] > last_full + 1 -> last_full = real.round[i] - 1 :: else fi
    }
    EACH(sweep, 4) {
        for (c : 2 .. CHOICES - 1) {
            if :: c > best && LEADS(calm, c) -> best = c :: else fi;
            if :: ROUND(c) > last_full && (c == best || FULL(calm, ROUND(c))) -> last_full = ROUND(c) :: else fi
        }
        EACH(i, HONEST) {
            calm.leader[i] = best;
            if :: IN(i, up) && best && MAY_CONFIRM(calm, i, best) -> confirm(calm, i, best) :: else fi
        }
        c = CHOICE(last_full + 1, AMENDMENT(best));
        EACH(i, HONEST) {
            if :: IN(i, up) && MAY_VOTE(calm, i, best) -> vote(calm, i, best) :: else fi;
            if :: IN(i, up) && sweep < 3 && MAY_PLEDGE(calm, i, c) -> pledge(calm, i, c) :: else fi
        }
        if :: CERTIFIED(calm, 0) || CERTIFIED(calm, 1) -> break :: else fi
    }
    skip
}

proctype observer() {
end:
    do
    :: d_step {
        CHECK(one_charter, !(CERTIFIED(real, 0) && CERTIFIED(real, 1)));
#ifndef SAFETY_ONLY
        EACH(up, ONE(HONEST)) {
            if
            :: size[up] == MAJORITY ->
                finish();
                CHECK(voting_can_finish, CERTIFIED(calm, 0) || CERTIFIED(calm, 1))
            :: else
            fi
        }
#endif
        REACH("a round is split", FULL(real, 1) && !LEADS(real, CHOICE(1, 0)) && !LEADS(real, CHOICE(1, 1)));
        REACH("a confirmed leader loses", (real.confirmed[CHOICE(1, 0)] & FIRST(HONEST)) && CERTIFIED(real, 1));
#if RESTORES
        REACH("a restored node pledges twice in a round", IN(0, real.pledged[CHOICE(1, 0)] & real.pledged[CHOICE(1, 1)]));
#endif
        skip
    }
    od
}

init {
    byte me, choice;
    atomic {
        d_step {
            count_sets();
            i = FIRST(NODES) & ~FIRST(HONEST);
            real.voted[0] = i; real.voted[1] = i;
            for (c : CHOICE(1, 0) .. CHOICE(ROUNDS, 1)) { real.pledged[c] = i; real.confirmed[c] = i }
            skip
        }
        EACH(me, HONEST) { for (choice : CHOICE(1, 0) .. CHOICE(ROUNDS, 1)) { run node(me, choice) } }
        run observer()
    }
}
