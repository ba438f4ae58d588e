"""The default prefilter for wrong labels.

Unlike models give an opinion on each row without having seen its label. The opinions are pooled
into a belief q(true class | row), and a transition matrix T[true, given] is counted on the rows
where that belief is surest. Bayes' rule then gives

    P(true class = k | row, label) ∝ q(k | row) · T[k, label].

The members are taught these posteriors in place of the labels, and asked again. That ranks
the rows well, but takes overlap between classes for noise. So no row is flagged until a test on the
first opinions has shown that some labels are wrong.

In this package, arrays of opinions, beliefs and targets are shaped (classes, rows): with few
classes, numpy sums over them many times faster that way.
"""

from larp.prefilters.committee.prefilter import Committee

__all__ = ["Committee"]
