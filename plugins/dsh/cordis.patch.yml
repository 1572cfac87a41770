- insert:
    - id: handrail
      name: handrail
