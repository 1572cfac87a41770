// `handrail install` writes this file with the program's whole path.
export const PROGRAM = 'handrail'
