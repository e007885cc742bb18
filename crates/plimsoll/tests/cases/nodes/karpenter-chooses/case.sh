# A NodePool launches the cheapest allowed type that holds the pods. For 3 cpu and 20Gi that is an r6i.xlarge at $0.252,
# $183.96 a month. A pod that asks for a type outside the requirements gets no node. Source: aws/karpenter-provider-aws,
# website/content/en/docs/faq.md.
ask fit karpenter.yaml db.yaml --region us-east-1 |
  holds '.fits and .pools[0].name == "general" and .pools[0].machines == {"r6i.xlarge": 1} and (.monthlyCost - 183.96 | fabs) < 0.02'
ask fit karpenter.yaml arm.yaml --region us-east-1 | holds '.fits == false'
