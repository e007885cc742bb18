# Under Require, `set: none` forbids a value and `max` is a ceiling, each reported at the number's line. A value at the
# ceiling, in another spelling, is fine. The annotation excuses one object, as for any code.
ask check app -r rule.yaml | holds '([.findings[] | select(.code == "breaks-rule" and .severity == "error") | .object.name] | unique) == ["big", "throttled"]
  and any(.findings[]; .code == "breaks-rule" and (.file | ltrimstr("./")) == "app/big.yaml" and .line == 19)
  and any(.findings[]; .code == "breaks-rule" and (.file | ltrimstr("./")) == "app/throttled.yaml" and .line == 19)'
rm app/big.yaml app/throttled.yaml
exits 0 plimsoll check app -r rule.yaml
