"""Cognitive Memoisation (CM-2). Marks such as A.9.2 name the clauses of its Appendix A."""
