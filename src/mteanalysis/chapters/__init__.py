"""What each chapter says of the data. A sentence appears only where the data bear it out."""
