"""Words and tags as the SOAS corpus has them. No gold marks Classical predicates."""

from tsheg.profiles.profile import Profile

PROFILE = Profile(pos="pos-classical", predicates=None, auxiliary="AUX")
