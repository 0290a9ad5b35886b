format: jb-book
root: index
parts:
  - caption: Start
    chapters:
      - file: costs
  - caption: Cost
    chapters:
      - file: spec
  - caption: Causes
    chapters:
      - file: attribution
  - caption: Scrutiny
    chapters:
      - file: analogs
      - file: datasets
      - file: references
